import { buildIfStale } from "./build.mjs";
import { findPrograms } from "./programs.mjs";

export default async function setup(project) {
  project.provide("programs", await findPrograms());
  await buildIfStale();
}
