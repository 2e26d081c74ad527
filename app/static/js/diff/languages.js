// Which language a file is in. The highlighter and each language are fetched when first needed.
const VENDOR = "../../vendor/highlightjs";

// A file's ending, or its whole name if it has none.
const ENDINGS = {
  bash: "sh bash zsh dockerfile",
  c: "c h",
  cpp: "cpp cc cxx hpp hh hxx",
  csharp: "cs",
  css: "css",
  diff: "diff patch",
  go: "go",
  graphql: "graphql gql",
  ini: "ini toml cfg lock",
  java: "java jsp",
  javascript: "js jsx mjs cjs",
  json: "json jsonc json5",
  kotlin: "kt kts",
  less: "less",
  lua: "lua",
  makefile: "makefile mk mak",
  markdown: "md markdown",
  objectivec: "mm",
  perl: "pl pm",
  php: "php",
  python: "py pyi",
  r: "r",
  ruby: "rb gemfile gemspec podspec",
  rust: "rs",
  scss: "scss",
  sql: "sql",
  swift: "swift",
  typescript: "ts tsx mts cts",
  vbnet: "vb",
  xml: "xml html htm xhtml vue svelte svg plist xsd xsl rss atom",
  yaml: "yaml yml",
};
// Languages whose text can stand inside another's.
const EMBEDDED = { javascript: ["xml"], typescript: ["xml"], xml: ["css", "javascript"] };

/** A function from the file's code to HTML. There is none for an unknown language, or while offline. */
export async function highlighterFor(path) {
  const ending = path.split(/[./]/).at(-1).toLowerCase();
  const language = Object.keys(ENDINGS).find((name) => ENDINGS[name].split(" ").includes(ending));
  if (!language) return null;
  const names = [language, ...(EMBEDDED[language] ?? [])];
  const files = ["core", ...names.map((name) => `languages/${name}`)];
  const modules = await Promise.all(files.map((file) => import(`${VENDOR}/${file}.min.js`))).catch(() => null);
  if (!modules) return null;
  const [highlighter, ...grammars] = modules.map((module) => module.default);
  names.forEach((name, at) => highlighter.listLanguages().includes(name) || highlighter.registerLanguage(name, grammars[at]));
  return (code) => highlighter.highlight(code, { language }).value;
}
