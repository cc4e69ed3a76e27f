import { createHash } from "node:crypto";

const LONGEST = 63;
const HASH_LENGTH = 10;

export const isLabelValue = (value: string): boolean =>
  value.length <= LONGEST && /^([A-Za-z0-9]([\w.-]*[A-Za-z0-9])?)?$/.test(value);

export function isLabelKey(key: string): boolean {
  const [name = "", prefix, ...extra] = key.split("/").reverse();
  const isSubdomain = (text: string): boolean =>
    text.length <= 253 && text.split(".").every(part => /^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/.test(part));
  return name !== "" && isLabelValue(name) && extra.length === 0 && (prefix === undefined || isSubdomain(prefix));
}

/** Users' objects store the result, so it must stay the same from release to release. */
export function toLabelValue(value: string): string {
  if (isLabelValue(value)) return value;
  const hash = createHash("sha256").update(value).digest("hex").slice(0, HASH_LENGTH);
  const stem = value
    .slice(0, LONGEST - HASH_LENGTH - 1)
    .replace(/[^\w.-]/g, "-")
    .replace(/^[_.-]+|[_.-]+$/g, "");
  return stem ? `${stem}-${hash}` : hash;
}

export const looksShortened = (value: string): boolean => /(^|-)[0-9a-f]{10}$/.test(value);
