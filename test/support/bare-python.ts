import { delimiter } from "node:path";
import { inject } from "vitest";

// A python3 with no packages shows that the standard library is enough. It also starts several times
// faster than a version manager's shim.
const bin = inject("barePython");
if (!process.env.PATH.startsWith(bin)) process.env.PATH = `${bin}${delimiter}${process.env.PATH}`;
