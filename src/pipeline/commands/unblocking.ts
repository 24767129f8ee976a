export { canAccept } from "./accept.ts";
