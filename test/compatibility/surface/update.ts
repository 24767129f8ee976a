import { writeFileSync } from "node:fs";
import { currentSurface, SNAPSHOT, surfaceText } from "./surface.ts";

writeFileSync(SNAPSHOT, surfaceText(await currentSurface()));
