import { matching, REMOTE_SPACING, storeKind } from "./store-kind.ts";

const DEFAULT_BRANCH = "epm-store";
const GIT_FIX = "Give an `https://` or `ssh://` URL, `user@host:path`, or an absolute path on the runner.";
const GIT_LOGIN_FIX = "Leave the login out of the URL. Git uses the runner's SSH key or credential helper.";
const BRANCH_FIX = "Give a branch name, as in `outputs`.";

const GIT_REMOTE =
  /^(?:(?:\/|~\/|file:\/\/\/).{1,500}|(?:https?|ssh):\/\/\w\S{1,500}|\w[\w.-]{0,60}@\w[\w.-]{0,200}:[\w~/]\S{0,300})$/;
const GIT_LOGIN = /^(?:https?:\/\/[^/]*|ssh:\/\/[^/]*:[^/]*)@/;

function isBranchName(name: string): boolean {
  return !/\.\.|\/\/|\/\.|\.lock(?:\/|$)|[./]$/.test(name);
}

export const git = storeKind({
  location: matching(GIT_REMOTE, GIT_FIX)
    .refine((remote) => !GIT_LOGIN.test(remote), GIT_LOGIN_FIX)
    .describe("A git repository that the runner can push to."),
  options: {
    branch: matching(/^\w[\w./-]{0,199}$/, BRANCH_FIX)
      .refine(isBranchName, BRANCH_FIX)
      .optional()
      .describe(`The git branch. Default: \`${DEFAULT_BRANCH}\`.`),
  },
  remoteName: "remote git",
  complete: (remote, { branch = DEFAULT_BRANCH }) => ({ git: remote, branch }),
  traits(store) {
    const localFolder = /^(?:file:\/\/)?(~?\/.*)/.exec(store.git)?.[1];
    return {
      description: `the branch ${store.branch} of ${store.git}`,
      secrets: [],
      localFolder,
      uploadSpacing: localFolder === undefined ? REMOTE_SPACING : 0,
    };
  },
});
