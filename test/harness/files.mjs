import fs from "node:fs";
import path from "node:path";

/** Writes files by their paths in a folder. An object is written as JSON, which is also YAML; null removes the file. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    if (content === null) fs.rmSync(file);
    else fs.writeFileSync(file, typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

/** The files of a Helm chart with these objects. */
export const chartFiles = (objects, folder = ".") => ({
  [`${folder}/Chart.yaml`]: { apiVersion: "v2", name: "chart", version: "1.0.0" },
  ...Object.fromEntries(objects.map((object, index) => [`${folder}/templates/${index}.yaml`, object])),
});
