/** Stands in for the fake's journal. A row is never changed in place, and frozen it costs a checkpoint nothing. */
export class Tables {
  private readonly byName = new Map();

  constructor(private readonly onNewRow) {}

  table(name) {
    const rows = new Map();
    this.byName.set(name, rows);
    // Writing an id out as text is slow, and every read of a timeline asks for all its rows.
    const keyOf = name === "timeline" ? Number : String;
    return {
      get: (key) => rows.get(keyOf(key)),
      all: () => [...rows.values()],
      put: (key, row) => {
        const isNew = !rows.has(keyOf(key));
        rows.set(keyOf(key), Object.freeze(row));
        if (isNew) this.onNewRow(name, row);
        return row;
      },
    };
  }
}
