import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["edge-worker/*.js", "origin/**/*.js", "shared/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**/*.mjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
