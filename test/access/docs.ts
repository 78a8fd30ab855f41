import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../tools/root';

/** The text of the security page's code block in this language. */
export function documented(language: string): string {
  const page = readFileSync(join(ROOT, 'docs/security.md'), 'utf8');
  return page.split(`\`\`\`${language}\n`)[1]!.split('```')[0]!;
}
