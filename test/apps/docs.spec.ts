import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ModuleKind, ScriptTarget, transpile } from 'typescript';
import { ROOT } from '../../tools/root';
import { Sandbox } from '../../tools/servers';

const read = (path: string): string => readFileSync(join(ROOT, path), 'utf8');
const matches = (text: string, pattern: RegExp): string[] => [...text.matchAll(pattern)].map((match) => match[1]!);

const pages = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));

describe('the docs', () => {
  it("have a README whose example runs on the package's build, and keeps its state", async () => {
    const sandbox = new Sandbox('readme');
    try {
      const [example] = matches(read('README.md'), /```ts\n(.*?)```/gs);
      const options = { module: ModuleKind.CommonJS, target: ScriptTarget.ES2022, experimentalDecorators: true };
      writeFileSync(join(sandbox.folder, 'main.js'), transpile(example!, options));
      mkdirSync(join(sandbox.folder, 'node_modules'));
      symlinkSync(ROOT, join(sandbox.folder, 'node_modules/nestjs-granary'));
      const env = { NODE_PATH: join(ROOT, 'node_modules'), NO_COLOR: '1', FORCE_COLOR: undefined };
      for (const balance of ['500', '1000']) {
        await sandbox.run({ file: process.execPath, args: ['main.js'], env });
        expect(sandbox.output.split('\n')).toContain(balance);
      }
    } finally {
      await sandbox.dispose();
    }
  });

  it('link only to source files that exist', () => {
    const targets = pages.flatMap((page) => matches(read(`docs/${page}`), /\]\(\.\.\/([^)#]+)/g));
    expect(targets).not.toEqual([]);
    expect(targets.filter((target) => !existsSync(join(ROOT, target)))).toEqual([]);
  });

  it('link only to headings that exist', () => {
    const anchorOf = (heading: string) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-');
    const headings = pages.flatMap((page) =>
      matches(read(`docs/${page}`), /^#+ (.+)/gm).map((heading) => `${page}#${anchorOf(heading)}`),
    );
    const links = pages.flatMap((page) =>
      matches(read(`docs/${page}`), /\]\(((?:[\w-]+\.md)?#[^)]+)/g).map((link) => link.replace(/^#/, `${page}#`)),
    );
    expect(links).not.toEqual([]);
    expect(links.filter((link) => !headings.includes(link))).toEqual([]);
  });

  it('explain every error code', () => {
    const codes = matches(read('libs/core/src/errors.ts'), /^ +(GRANARY_\w+):/gm);
    expect(codes).not.toEqual([]);
    expect(codes.filter((code) => !read('docs/values-and-errors.md').includes(`\`${code}\``))).toEqual([]);
  });
});
