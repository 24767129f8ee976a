import { connect } from "../actions/connect.ts";
import { Catalog } from "../dashboard/catalog.ts";
import type { FormContext } from "../dashboard/forms.ts";
import type { Account } from "../dashboard/posting.ts";
import { createDashboard, type Dashboard } from "../dashboard/server.ts";
import { NO_WRITE_LIMITS } from "../github/pacer.ts";
import { workingRef } from "../pipeline/reviews/submissions.ts";
import { GOAL, SPEC, TITLE } from "./demo/script.ts";
import { PEOPLE, type Person } from "./github/rows.ts";
import type { World } from "./github/world.ts";
import { commitFiles } from "./participant.ts";

interface Options {
  readonly world: World;
  readonly key: string;
  /** The folder of the example project, if that is what is served. A user's own repository gets no commits of ours. */
  readonly example: string | null;
  idle(): Promise<void>;
}

/** The dashboard as a client of the local GitHub, with an account for each of its people. */
export function localDashboard({ world, key, example, idle }: Options): Dashboard {
  const accountOf = (login: Person): Account => ({
    actor: { login, bot: false },
    repository: connect(world.origin, world.fullName, world.tokens[login], NO_WRITE_LIMITS, world.clock),
  });
  const formContext: FormContext = {
    accounts: (Object.keys(PEOPLE) as Person[]).map(accountOf),
    answered: idle,
    ...(example && {
      example: { title: TITLE, text: GOAL, spec: SPEC.replace("\n", "\nref: main\n") },
      push: async ({ folded }) =>
        void (await commitFiles(example, workingRef(folded.state), "Change nothing", {})),
    }),
  };
  const dashboard = createDashboard({
    source: new Catalog(accountOf("maintainer").repository),
    key,
    formContext,
  });
  world.on("happened", dashboard.expire);
  return dashboard;
}
