import { setFlagsFromString } from "node:v8";
import { GraphqlResponseError } from "@octokit/graphql";
import { createClient, fullNameOf, type Repository, repositoryOf } from "../github/client.ts";
import { systemClock } from "../github/clock.ts";
import { NO_WRITE_LIMITS } from "../github/pacer.ts";
import { statusOf } from "../github/transport.ts";
import { outputOf } from "../local/output-of.ts";
import { findServer } from "../local/servers.ts";
import { UsageError } from "./output.ts";

export interface RemoteOptions {
  readonly repo?: string;
  readonly apiUrl?: string;
  readonly local?: boolean;
}

interface Place {
  /** With its scheme, where that is known. */
  readonly host: string | null;
  readonly fullName: string;
}

const NAME_IT = "Give --repo owner/name, or set GH_REPO.";
const CLOUD_HOST = /^github\.com$|\.ghe\.com$/;
const NAME = String.raw`([\w.-]+\/[\w.-]+?)(?:\.git)?\/?`;
const PLACES = [
  new RegExp(`^()()${NAME}$`),
  new RegExp(String.raw`^(https?:\/\/)(?:[^@/]+@)?([\w.:-]+)\/${NAME}$`),
  new RegExp(String.raw`^()(?:ssh|git):\/\/(?:[^@/]+@)?([\w.-]+)(?::\d+)?\/${NAME}$`),
  new RegExp(String.raw`^()(?:[^@/]+@)?([\w.-]+)[:/]${NAME}$`),
];

/** Reads `owner/name`, `host/owner/name`, and the URLs that git has for a remote. */
export function placeOf(text: string): Place | null {
  const [, scheme = "", host = "", fullName] = PLACES.map((form) => form.exec(text)).find(Boolean) ?? [];
  return fullName
    ? { host: host ? scheme + host.replace(/^(?:ssh|www)\.(?=github\.com$)/, "") : null, fullName }
    : null;
}

export function apiUrlOf(host: string): string {
  const url = new URL(host.includes("://") ? host : `https://${host}`);
  return CLOUD_HOST.test(url.host) ? `https://api.${url.host}` : `${url.origin}/api/v3`;
}

/** An issue as `12`, `#12`, `owner/name#12` or its URL. */
export function issueIn(text: string): { number: number; repo?: string } | null {
  const [, repo, number] = /^(?:#?|(.+?)(?:#|\/issues\/))(\d{1,9})(?:[/#?].*)?$/.exec(text) ?? [];
  return number && (!repo || placeOf(repo)) ? { number: Number(number), ...(repo && { repo }) } : null;
}

export function requireIssue(text: string): { number: number; repo?: string } {
  const issue = issueIn(text);
  if (!issue) throw new UsageError(`"${text}" is no issue. Give its number, owner/name#NUMBER, or its URL.`);
  return issue;
}

/** Null if nothing names a repository, and the folder has none on GitHub. */
async function findPlace({ repo }: RemoteOptions): Promise<Place | null> {
  const named = repo ?? (process.env.GH_REPO || process.env.GITHUB_REPOSITORY);
  const place = placeOf(named || ((await outputOf("git", "remote", "get-url", "origin")) ?? ""));
  if (named && !place) throw new UsageError(`"${named}" is no repository. ${NAME_IT}`);
  return named || place?.host ? place : null;
}

/** Like `gh`, it never sends the token for github.com to a host that only a remote or a link names. */
async function findToken(apiUrl: string, isChosen: boolean): Promise<string> {
  const { GH_TOKEN, GITHUB_TOKEN, GH_ENTERPRISE_TOKEN, GITHUB_ENTERPRISE_TOKEN } = process.env;
  const host = new URL(apiUrl).host.replace(/^api\./, "");
  const isCloud = CLOUD_HOST.test(host);
  const enterprise = !isCloud && (GH_ENTERPRISE_TOKEN || GITHUB_ENTERPRISE_TOKEN);
  const token =
    enterprise ||
    ((isCloud || isChosen) && (GH_TOKEN || GITHUB_TOKEN)) ||
    (await outputOf("gh", "auth", "token", "--hostname", host));
  if (!token)
    throw new Error(
      `There is no token for ${host}. Set ${isCloud || isChosen ? "GH_TOKEN" : "GH_ENTERPRISE_TOKEN"}, or run "gh auth login --hostname ${host}".`,
    );
  return token.trim();
}

interface Access {
  readonly baseUrl: string;
  readonly fullName: string;
  readonly token: string;
}

/** Runs `use` on the repository that the options, the environment or the folder name. */
export async function withRepository<Value>(
  options: RemoteOptions,
  use: (repository: Repository, token: string) => Promise<Value>,
): Promise<Value> {
  const finding = options.local ? null : findPlace(options);
  // Loads Node's HTTP client while git answers, and before a changed flag makes its compiled copy useless.
  new Headers();
  // Node's HTTP parser is WebAssembly, and optimising it costs more than a command's few requests gain.
  setFlagsFromString("--liftoff-only");
  const place = await finding;
  const { baseUrl, fullName, token } = await (place ? onGitHub(place, options) : onThisMachine(options));
  const connection = { baseUrl, token: async () => token, clock: systemClock, limits: NO_WRITE_LIMITS };
  const repository = repositoryOf(createClient(connection), fullName);
  return use(repository, token).catch((error: Error) =>
    Promise.reject(explained(error, repository, baseUrl)),
  );
}

async function onThisMachine({ local, repo, apiUrl }: RemoteOptions): Promise<Access> {
  const server = apiUrl ? null : await findServer();
  const start = 'start "epm local --repo ." in another terminal';
  if (!server && local)
    throw new Error(
      `No epm local serves this folder's repository. Go to the one that it serves, or ${start}.`,
    );
  if (!server)
    throw new UsageError(
      `This folder has no GitHub remote named origin. ${NAME_IT} To work without GitHub, ${start}.`,
    );
  if (repo && placeOf(repo)?.fullName !== server.repo)
    throw new UsageError(
      `epm local serves ${server.repo}, and not ${repo}. Leave out --local, or give only the issue's number.`,
    );
  return { baseUrl: server.url, fullName: server.repo, token: server.token };
}

async function onGitHub({ host, fullName }: Place, options: RemoteOptions): Promise<Access> {
  const { GITHUB_API_URL, GH_HOST } = process.env;
  const chosen =
    options.apiUrl ||
    GITHUB_API_URL ||
    (GH_HOST && (!host || host.replace(/^https?:\/\//, "") === GH_HOST) && apiUrlOf(host ?? GH_HOST));
  const baseUrl = chosen || apiUrlOf(host ?? "github.com");
  if (!/^https?:\/\/./.test(baseUrl) || !URL.canParse(baseUrl))
    throw new UsageError(`"${baseUrl}" is no API URL. Write it like https://HOST/api/v3.`);
  return { baseUrl, fullName, token: await findToken(baseUrl, Boolean(chosen)) };
}

function explained(error: Error, repository: Repository, baseUrl: string): Error {
  const status = statusOf(error);
  const name = fullNameOf(repository);
  if (status === 401)
    return new Error(
      `${baseUrl} refused the token. Check GH_ENTERPRISE_TOKEN, GH_TOKEN and GITHUB_TOKEN, or run "gh auth login".`,
    );
  if (status === 403) return new Error(`The token may not do that in ${name}: ${error.message}`);
  if (status === 404 || (error instanceof GraphqlResponseError && error.errors?.[0]?.type === "NOT_FOUND"))
    return new Error(
      `${baseUrl} shows this token no repository ${name}. Check the name, and the token's access.`,
    );
  return status === null
    ? error
    : new Error(`${baseUrl} did not answer properly (${error.message}). Check the URL and the network.`);
}
