import { uniq } from "ramda";
import type { LinkDeclaration } from "../lineage/links/named";
import type { InheritedKey, ValueKey } from "../lineage/rules";
import type { GroupKind } from "../object/identity";
import type { LabelledKind } from "../object/kinds";
import { isLabelKey } from "../object/label-value";
import { INHERITED_PREFIX, isInheritedLabel } from "../object/labels";
import { Expected, listOf, type Parser } from "./parsers";

const KIND = "[A-Z][A-Za-z0-9]*";
const DNS_LABEL = "[a-z0-9](?:[a-z0-9-]*[a-z0-9])?";
const GROUP = `${DNS_LABEL}(?:\\.${DNS_LABEL})*`;
/** A few kinds are in lower case, such as Zalando's `postgresql`. */
const QUALIFIED_KIND = `[A-Za-z][A-Za-z0-9]*(?:\\.${GROUP})?`;
const KEY = `(?:${GROUP}/)?[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?`;

const EXTRA_KIND = new RegExp(`^(${KIND})\\s*=\\s*(${DNS_LABEL})(?:\\.(${GROUP}))?$`);
const LINK = new RegExp(`^(\\*|${QUALIFIED_KIND})\\s+(\\w+)\\s*:\\s*(${KEY})\\s*->\\s*(${QUALIFIED_KIND})$`);

/** kubectl copies a whole Secret into this one, and lineage keeps every annotation that a link reads. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The plural is spelled out because the webhook's rules and the RBAC are built without a cluster to ask. */
export const extraKind: Parser<LabelledKind> = value => {
  const [, kind, plural, group = ""] = EXTRA_KIND.exec(value) ?? [];
  if (!kind || !plural) throw new Expected("Kind=plural.group, such as ConfigMap=configmaps or Job=jobs.batch");
  return { group, kind, plural };
};

function toGroupKind(qualified: string): GroupKind {
  const [kind = "", ...group] = qualified.split(".");
  return { group: group.join("."), kind };
}

export const linkDeclaration: Parser<LinkDeclaration> = value => {
  const [, from, word, key, to] = LINK.exec(value) ?? [];
  const source = word?.toLowerCase();
  if (!from || !key || !to || (source !== "label" && source !== "annotation")) {
    throw new Expected(
      '"Kind.group label:KEY -> Kind.group" (or annotation:KEY; * for any kind on the left; no group for a core kind)',
    );
  }
  if (key === LAST_APPLIED) throw new Expected("a link by a key that cannot hold a Secret's data");
  return { from: from === "*" ? undefined : toGroupKind(from), source, key, to: toGroupKind(to) };
};

const ANNOTATION = /^annotation\s*:\s*/i;

/** `KEY` or `annotation:KEY`. */
export const valueKey: Parser<ValueKey> = value => {
  const key = value.replace(ANNOTATION, "");
  if (!isLabelKey(key))
    throw new Expected("a label's key, such as team, or annotation:KEY, such as annotation:example.com/owner");
  if (key === LAST_APPLIED) throw new Expected("a key that cannot hold a Secret's data");
  return key === value ? { key } : { key, annotation: true };
};

export const spellKey = ({ key, annotation }: ValueKey): string => (annotation ? `annotation:${key}` : key);

export const defaultName = ({ key }: ValueKey): string => key.slice(key.indexOf("/") + 1);

const inheritedKey: Parser<InheritedKey> = value => {
  const [key = "", given, ...extra] = value
    .split("=")
    .map(part => part.trim())
    .reverse();
  if (extra.length > 0) throw new Expected("KEY or NAME=KEY, such as team or cost=example.com/cost-center");
  const read = valueKey(key);
  if (isInheritedLabel(read.key)) throw new Expected("a key that lineage does not write itself");
  const name = given ?? defaultName(read);
  if (!isLabelKey(INHERITED_PREFIX + name))
    throw new Expected(`one whose name makes a valid label after ${INHERITED_PREFIX}, of at most 53 characters`);
  return { name, ...read };
};

export const inheritedKeys: Parser<InheritedKey[]> = value => {
  const keys = uniq(listOf(inheritedKey)(value));
  const repeated = keys.find(one => keys.some(other => other !== one && other.name === one.name));
  if (repeated) throw new Expected(`each name once; write NAME=KEY to tell the two called "${repeated.name}" apart`);
  return keys;
};
