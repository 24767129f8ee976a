import { parseConfig } from "../../config/parse-config.ts";
import { readConfig } from "../../github/repository/read-config.ts";
import { awaitAnswer } from "../bot-answer.ts";
import { UsageError } from "../output.ts";
import { type RemoteOptions, withRepository } from "../remote.ts";
import { readSpecFile } from "../spec-file.ts";
import { warnOfUnpushed } from "../unpushed.ts";

interface Options extends RemoteOptions {
  readonly title: string;
  readonly json?: boolean;
}

const SECONDS_FOR_THE_APP = 10;

export async function file(path: string, options: Options): Promise<void> {
  const title = options.title.trim();
  if (title === "" || title.length > 256) throw new UsageError("Give --title from 1 to 256 characters.");
  await withRepository(options, async (repository) => {
    const config = parseConfig((await readConfig(repository)).configText);
    const { spec, body } = await readSpecFile(path, config.ok ? config.value : undefined);
    if (spec) await warnOfUnpushed(repository, spec);
    const { data } = await repository.rest.issues.create({ ...repository.name, title, body });
    const { number, html_url: url } = data;
    if (spec && !spec.ref)
      console.error(`epm: The spec has no ref, so its code must be pushed to the branch issue-${number}.`);
    // So that the next command finds a plan. The issue is filed whatever becomes of this.
    if (config.ok && config.value.host === "app")
      await awaitAnswer(repository, { number, timeline: [] }, () => true, SECONDS_FOR_THE_APP).catch(
        () => null,
      );
    if (options.json) console.log(JSON.stringify({ number, url }));
    else console.log(`Filed #${number}: ${url}\nRead its plan with "epm show ${number}".`);
  });
}
