declare function loadCephes(): {
  incbet(a: number, b: number, x: number): number;
  incbi(a: number, b: number, y: number): number;
  ndtri(y: number): number;
};
export = loadCephes;
