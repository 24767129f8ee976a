// Loading Cephes compiles its WebAssembly. Only `require` can put that off until a distribution is needed.
module.exports = () => require("cephes");
