// Loaded by every job of a release, whose reports would otherwise name the machine that cut it.
require("node:os").hostname = () => "example-runner";
require("node:module").syncBuiltinESMExports();
