// Brings node_modules in line with the lock file, in each folder given (default: this package).
// It runs before anything is installed, hence plain JavaScript and Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const packagesIn = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {});

function isCurrent(folder) {
  const installed = packagesIn(join(folder, 'node_modules', '.package-lock.json'));
  return Object.entries(packagesIn(join(folder, 'package-lock.json'))).every(([path, { version, optional }]) =>
    path in installed ? installed[path].version === version : path === '' || optional,
  );
}

const folders = process.argv.length > 2 ? process.argv.slice(2) : ['.'];
for (const folder of folders.filter((each) => !isCurrent(each))) {
  console.error(`Installing the dependencies of ${join(folder, 'package.json')} ...`);
  // Unlike `npm ci`, this leaves what is right in place. No package needs its install script, and Restate's is telemetry.
  const flags = ['--no-save', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  const { status, error } = spawnSync('npm', ['install', ...flags], { cwd: folder, stdio: 'inherit' });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}
