/** Turns a variable's text into its value, or throws what it takes. */
export type Parser<T> = (value: string) => T;

export class Expected extends Error {}

export const integer =
  (least: number, most: number): Parser<number> =>
  value => {
    const number = /^\d+$/.test(value) ? Number(value) : NaN;
    if (number >= least && number <= most) return number;
    throw new Expected(`a whole number from ${least} to ${most}`);
  };

export const keyword =
  <T extends string>(...words: readonly T[]): Parser<T> =>
  value => {
    const word = words.find(candidate => candidate === value.toLowerCase());
    if (word) return word;
    throw new Expected(`one of ${words.join(", ")}`);
  };

export const listOf =
  <T>(item: Parser<T>): Parser<T[]> =>
  value =>
    value
      .split(/[,\n]/)
      .map(part => part.trim())
      .filter(Boolean)
      .map(part => {
        try {
          return item(part);
        } catch (error) {
          if (!(error instanceof Expected)) throw error;
          throw new Expected(`a comma-separated list, each ${error.message}; ${JSON.stringify(part)} is not`);
        }
      });

export const namespaceName: Parser<string> = value => {
  if (/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(value)) return value;
  throw new Expected("a namespace's name");
};

export const namespacePattern: Parser<string> = value => {
  if (/^[a-z0-9*]([a-z0-9*-]{0,61}[a-z0-9*])?$/.test(value)) return value;
  throw new Expected("a namespace's name, in which * matches any run of characters");
};

/** At least one of some words, or `all`. */
export const someOf =
  <T extends string>(words: readonly T[]): Parser<T[]> =>
  value => {
    const given = listOf(keyword<string>(...words, "all"))(value);
    if (given.length === 0) throw new Expected(`at least one of ${words.join(", ")}, or all`);
    return given.flatMap(word => words.filter(known => known === word || word === "all"));
  };
