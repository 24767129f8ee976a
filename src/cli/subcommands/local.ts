import { isHost } from "../../config/hosting.ts";
import { parseConfig } from "../../config/parse-config.ts";
import { announce } from "../../local/servers.ts";
import { type Local, type LocalOptions, startLocal } from "../../local/start.ts";
import { CONFIG_PATH, ENGINE_WORKFLOW_FILE } from "../../protocol/names.ts";
import { linkTo, showDashboard } from "../browser.ts";
import { explainPort, problemLine } from "../output.ts";
import { stopOnSignal } from "../signals.ts";

export async function local(
  options: LocalOptions & { readonly json?: boolean; readonly open?: boolean },
): Promise<void> {
  const started = await startLocal(options).catch(explainPort(options.port));
  stopOnSignal(started.stop);
  const { origin, fullName, tokens, git } = started.world;
  const configText = (await git.readFile("HEAD", CONFIG_PATH))?.toString() ?? null;
  const config = parseConfig(configText);
  for (const problem of config.ok ? [] : config.problems)
    console.error(`${problemLine(options.config ?? CONFIG_PATH, problem)} No job starts until it is fixed.`);
  if (
    !isHost("app", configText) &&
    !(await git.readFile("HEAD", `.github/workflows/${ENGINE_WORKFLOW_FILE}`))
  )
    console.error(
      `The host is Actions, and ${ENGINE_WORKFLOW_FILE} is not committed, so nothing will answer. Run "epm init", and commit.`,
    );
  await announce(started.repoFolder, { url: origin, repo: fullName, token: tokens.writer }).catch(
    (error: Error) =>
      console.error(`--local will not find this server, so paste the variables below. ${error.message}`),
  );
  const ready = {
    url: origin,
    api: origin,
    dashboard: linkTo(origin, started.dashboardKey),
    repo: fullName,
    tokens,
    repoDir: started.repoFolder,
    dataDir: started.dataFolder,
  };
  console.log(options.json ? JSON.stringify(ready) : welcome(started));
  if (options.open) showDashboard(origin, started.dashboardKey);
}

function welcome({ world, repoFolder, dataFolder, dashboardKey }: Local): string {
  const others = Object.entries(world.tokens).filter(([person]) => person !== "writer");
  return `epm local is serving ${repoFolder} as ${world.fullName} (default branch ${world.git.defaultBranch}).
To come back to these issues later, start it with --data ${dataFolder}

Play every part in a browser, at ${linkTo(world.origin, dashboardKey)}

In that folder, epm's commands reach this server with --local, or by themselves if it has no GitHub remote.
Start with "epm new". Anywhere else, and for other programs, paste this:

  export EPM_ISSUES=${world.origin}/repos/${world.fullName}/issues
  export EPM_READ=${world.origin}/${world.fullName}/issues
  export EPM_TOKEN=${world.tokens.writer}
  export GITHUB_API_URL=${world.origin} GH_REPO=${world.fullName} GH_TOKEN=$EPM_TOKEN GH_ENTERPRISE_TOKEN=

That token is the writer's. The other people's:
${others.map(([person, token]) => `  ${person.padEnd(11)}${token}`).join("\n")}

Press Ctrl-C to stop.`;
}
