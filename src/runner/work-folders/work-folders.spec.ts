import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { WorkFolders } from "./work-folders.ts";

let checkout = "";

beforeEach(() => {
  checkout = join(realpathSync(mkdtempSync(join(tmpdir(), "epm-test-"))), "checkout");
  mkdirSync(checkout);
});

afterEach(() => rmSync(join(checkout, ".."), { recursive: true }));

function sh(command, cwd = checkout, env = process.env) {
  return execFileSync("bash", ["-ec", command], { cwd, env, encoding: "utf8" }).trim();
}

async function cell(folders, command, isFinished = true) {
  const copy = await folders.take();
  const output = sh(
    command,
    copy.folder,
    folders.environmentIn(copy, { ...process.env, PYTHONPATH: "/none" }),
  );
  await folders.giveBack(copy, isFinished);
  return output;
}

test("whatever a cell does in its folder, the next one finds it as setup left it", async () => {
  sh(
    "mkdir -p outputs deep/er; touch outputs/.gitkeep; echo a > a; echo b > deep/er/b; ln -s deep/er rel; ln -s $PWD/a abs",
  );
  const look = "find . -mindepth 1 -printf '%p %y %m\\n' | sort; cat a abs rel/b";
  const folders = await WorkFolders.open(checkout, "main");
  for (const command of [
    "echo x > a; echo x > outputs/new; echo x > rel/b",
    "echo y > abs; chmod +x deep/er/b; touch $'caf\\xe9\\n'",
    "rm -r deep; echo x > deep; rm a; mkdir a; touch a/inner; mkfifo pipe",
    "rm -r ./*",
  ]) {
    await cell(folders, command);
    expect(await cell(folders, look), command).toBe(sh(look));
  }
  expect(sh("cat a rel/b")).toBe("a\nb");
});

test("git, a virtual environment, an editable install and a path above the checkout work in a cell's folder", async () => {
  sh(`git init -q; printf '.venv/\\n__pycache__\\n' > .gitignore; mkdir src; touch src/own.py; echo up > ../data; ln -s ../data up
      git add .; git -c user.name=a -c user.email=a@b commit -qm first
      python3 -m venv --without-pip .venv; echo $PWD/src > $(echo .venv/lib/*/site-packages)/own.pth`);
  const folders = await WorkFolders.open(checkout, "main");
  const output = await cell(
    folders,
    "git status --porcelain; git rev-parse HEAD; cat up; .venv/bin/python -c 'import os, own; print(os.path.relpath(own.__file__))'",
  );
  expect(output.split("\n")).toEqual([sh("git rev-parse HEAD"), "up", "src/own.py"]);
  expect(await folders.close()).toEqual({ passedOn: [], disputed: [], shared: [] });
});

test("later stages get what finished cells agree on, also by the path that a cell knew", async () => {
  const folders = await WorkFolders.open(checkout, "main");
  const noted = await cell(folders, "echo 1 > one; echo same > same; echo 1 > differs; echo $PWD/one");
  await cell(folders, "echo same > same; echo 2 > differs");
  await cell(folders, "echo half > failed; echo half > one", false);
  expect(await folders.close()).toEqual({ passedOn: ["one", "same"], disputed: ["differs"], shared: [] });
  expect(sh(`ls; cat ${noted}`)).toBe("one\nsame\n1");
});

test("writes that cannot be kept apart are named", async () => {
  sh(
    "mkdir ../scratch; ln -s ../scratch scratch; mkdir -p env/lib/python3/site-packages; touch env/pyvenv.cfg",
  );
  const folders = await WorkFolders.open(checkout, "main");
  await cell(folders, `touch ${checkout}/absolute scratch/model env/lib/python3/site-packages/new.dist-info`);
  expect((await folders.close()).shared.toSorted()).toEqual(["absolute", "env", "scratch/model"]);
});

test("a file too large to copy may be replaced, and a write into it never reaches another cell unnoticed", async () => {
  sh("echo old > big");
  const folders = await WorkFolders.open(checkout, "main", 0);
  await cell(folders, "rm big; echo new > big");
  expect([await cell(folders, "cat big"), folders.spoiled.size]).toEqual(["old", 0]);
  await cell(folders, "echo newer > big");
  // A disk that clones files keeps even this write apart.
  expect([...folders.spoiled]).toEqual(sh("cat big") === "old" ? [] : ["big"]);
});
