/** How histories are made. docs/development/testing.md states these numbers, and the report prints them. */
export const SHAPE = {
  /** The histories that branch off one trunk. */
  treeSize: 100,
  trunkMoves: 50,
  /** The fewest and the most moves that a history adds to its part of the trunk. */
  ownMoves: [2, 4],
  /** One history in so many, by chance, is played until its issues are done. */
  finishEvery: 50,
  /** One tree in so many is a campaign with its experiments. */
  campaignEvery: 6,
  /** One tree in so many is a search that prunes, or two of which the second reuses the first. */
  searchEvery: 6,
  /** One tree in so many goes over the wire. */
  wireEvery: 100,
};
