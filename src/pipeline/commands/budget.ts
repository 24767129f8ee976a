export { hoursLeft } from "../runs/budget.ts";
