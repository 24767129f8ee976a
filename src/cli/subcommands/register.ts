import { appendFileSync, chmodSync, existsSync, readFileSync } from "node:fs";
import { type Registered, type Registration, startRegistration } from "../../app/registration.ts";
import { appUrlSchema } from "../../config/app-url.ts";
import { CONFIG_PATH } from "../../protocol/names.ts";
import { UsageError } from "../output.ts";

const GITHUB_API = "https://api.github.com";

type Options = Omit<Registration, "url" | "apiUrl"> & { readonly apiUrl?: string; readonly out?: string };

export async function register(address: string, { out = ".env", ...options }: Options): Promise<void> {
  const { data: url, error } = appUrlSchema.safeParse(address);
  if (error) throw new UsageError(error.issues[0]?.message ?? "");
  if (options.org !== undefined && !/^[\w-]{1,100}$/.test(options.org))
    throw new UsageError("--org takes an organization's login, as in my-lab.");
  if (options.board && !options.org)
    throw new UsageError(
      "--board is for an organization's board, so give --org. A person's needs EPM_BOARD_TOKEN instead.",
    );
  const apiUrl = (options.apiUrl || process.env.GITHUB_API_URL || GITHUB_API).replace(/\/$/, "");
  if (!URL.canParse(apiUrl))
    throw new UsageError("--api-url takes the API's URL, as in https://HOST/api/v3.");
  if (existsSync(out) && /^(?:APP_ID|WEBHOOK_SECRET|PRIVATE_KEY\w*)=\S/m.test(readFileSync(out, "utf8")))
    throw new UsageError(`${out} already holds an App's settings. Move it away, or give --out another file.`);
  // GitHub shows the secrets once, so a file that cannot be written has to fail now.
  appendFileSync(out, "", { mode: 0o600 });
  chmodSync(out, 0o600);

  const keep = (app: Registered): void => {
    // In base64, since Docker's --env-file takes no value of several lines.
    const lines = [
      `APP_ID=${app.id}`,
      `WEBHOOK_SECRET=${app.webhook_secret}`,
      `PRIVATE_KEY=${Buffer.from(app.pem).toString("base64")}`,
      ...(apiUrl === GITHUB_API ? [] : [`GITHUB_API_URL=${apiUrl}`]),
    ];
    appendFileSync(out, `\n${lines.join("\n")}\n`);
  };
  const { page, done } = await startRegistration({ ...options, url, apiUrl }, keep);
  console.log(`Open this in a browser on this machine:\n\n  ${page}\n`);
  const app = await done;
  console.log(
    [
      `${app.slug} is registered, and its secrets are in ${out}. Keep that file out of git. Next:\n`,
      `1. Install it on your repository: ${app.html_url}/installations/new`,
      `2. Run "epm serve" with that file, behind ${url}`,
      `3. Run "epm init --host app" in the repository, and see that ${CONFIG_PATH} has:\n`,
      `   host: app\n   app: ${app.slug}\n   app_url: ${url}`,
    ].join("\n"),
  );
}
