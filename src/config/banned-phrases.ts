/** Phrases that claim more than an experiment can show. */
export const DEFAULT_BANNED_PHRASES: readonly string[] = [
  "proves that",
  "conclusively",
  "definitively",
  "undeniably",
  "beyond doubt",
  "groundbreaking",
];
