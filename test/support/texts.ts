import { dump } from "js-yaml";

export const WRITE_RESULT = `echo '{"score": 0.5}' > "$EPM_OUTPUT_DIR/results.json"`;

export function specBlock(spec = {}) {
  const whole = {
    gpu_hours: 1,
    ref: "main",
    steps: { run: WRITE_RESULT },
    delivers: ["results.json"],
    ...spec,
  };
  return `\`\`\`yaml epm\n${dump(whole, { skipInvalid: true, lineWidth: -1 })}\`\`\``;
}

export function marker(kind, body = "", tag = "v1") {
  return `<!-- epm:${kind} ${tag} -->\n${body}\n<!-- /epm:${kind} -->`;
}
