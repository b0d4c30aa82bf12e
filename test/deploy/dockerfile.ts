import { cpSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { tempDir } from "../support/stack.js";
import { ROOT, run } from "./support.js";

/** What the Dockerfile's last stage leaves: its working folder, and how it runs. */
export interface Image {
  dir: string;
  env: Record<string, string>;
  user?: string;
  command?: string[];
}

const linesOf = (file: string) =>
  readFileSync(join(ROOT, file), "utf8")
    .split("\n")
    .filter((line) => line !== "" && !line.startsWith("#"));

/** Replays the Dockerfile without an engine. A stage is an empty folder, which stands for its WORKDIR. */
export async function replayDockerfile(): Promise<Image> {
  const context = buildContext();
  const stages = new Map<string | undefined, Image>();
  let image: Image = { dir: "", env: {} };
  let workdir = "";
  for (const line of linesOf("Dockerfile")) {
    const [instruction, ...words] = line.split(" ") as [string, ...string[]];
    const rest = words.join(" ");
    if (instruction === "FROM") {
      image = { dir: tempDir(), env: {} };
      stages.set(words[2], image);
    } else if (instruction === "COPY") {
      const stage = words[0]?.startsWith("--from=") ? stages.get(words.shift()?.replace("--from=", "")) : undefined;
      const destination = join(image.dir, words.pop() ?? "");
      for (const word of words) copy(stage ? word.replace(workdir, stage.dir) : join(context, word), destination);
    } else if (instruction === "RUN") await runIn(image, rest);
    else if (instruction === "ENV") Object.assign(image.env, Object.fromEntries(words.map((word) => word.split("="))));
    else if (instruction === "WORKDIR") workdir = rest;
    else if (instruction === "USER") image.user = rest;
    else if (instruction === "CMD") image.command = JSON.parse(rest);
    else if (instruction !== "EXPOSE") throw new Error(`Cannot replay: ${line}`);
  }
  return image;
}

/** Unpacking every package again takes half a minute. So `npm ci` only checks its files, and the project's own are copied. */
function runIn({ dir, env }: Image, command: string) {
  const line = command.startsWith("npm ci ") ? `${command} --dry-run && cp -a "$INSTALLED" .` : command;
  return run("sh", ["-c", line], dir, { ...process.env, ...env, INSTALLED: join(ROOT, "node_modules") });
}

/** The files that .dockerignore lets through. */
function buildContext() {
  const [first, ...exceptions] = linesOf(".dockerignore");
  if (first !== "*" || !exceptions.every((line) => line.startsWith("!"))) {
    throw new Error("Cannot replay a .dockerignore that is not a list of exceptions to *.");
  }
  const context = tempDir();
  for (const line of exceptions) copy(join(ROOT, line.slice(1)), join(context, line.slice(1)));
  return context;
}

function copy(source: string, destination: string) {
  const intoFolder = destination.endsWith("/") && statSync(source).isFile();
  if (intoFolder) mkdirSync(destination, { recursive: true });
  const target = intoFolder ? join(destination, basename(source)) : destination;
  cpSync(source, target, { recursive: true, verbatimSymlinks: true });
}
