import js from "@eslint/js";
import globals from "globals";

const markupProperties = ["innerHTML", "outerHTML", "insertAdjacentHTML"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  {
    files: ["viewer/**"],
    languageOptions: { globals: globals.browser },
    rules: {
      "no-restricted-properties": [
        "error",
        ...markupProperties.map((property) => ({ property, message: "Names must stay text." })),
      ],
    },
  },
  {
    files: ["tests/**", "scripts/**", "bench/**"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
