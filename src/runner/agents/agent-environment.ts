import { mayLeadToSecret, passableVariables } from "../process/secrets.ts";
import type { Environment } from "./adapter.ts";

/** The machine's variables, less the reserved ones and every secret that is not `granted`. */
export function agentEnvironment(machine: Environment, granted: readonly string[]): Environment {
  const entries = Object.entries(passableVariables(machine, "agents")).filter(
    // An Actions secret that is not set arrives as an empty variable.
    ([name, value]) => value !== "" && (granted.includes(name) || !mayLeadToSecret(name, value)),
  );
  return Object.fromEntries(entries);
}
