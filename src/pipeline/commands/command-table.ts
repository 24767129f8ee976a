export { COMMANDS as COMMAND_TABLE } from "./index.ts";
