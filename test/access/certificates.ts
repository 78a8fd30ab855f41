import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LOOPBACK, Sandbox } from '../../tools/servers';

/** Two authorities, and the first one's certificate for the loopback address. It is not valid for "localhost". */
export class Certificates {
  private readonly sandbox = new Sandbox('certificates');

  async make(): Promise<void> {
    await this.issue('ca');
    await this.issue('other-ca');
    const extensions = [`subjectAltName=IP:${LOOPBACK}`, 'basicConstraints=critical,CA:FALSE'];
    const signer = ['-CA', this.path('ca.pem'), '-CAkey', this.path('ca.key')];
    await this.issue('server', [...signer, ...extensions.flatMap((extension) => ['-addext', extension])]);
  }

  path(file: string): string {
    return join(this.sandbox.folder, file);
  }

  read(file: string): string {
    return readFileSync(this.path(file), 'utf8');
  }

  dispose(): Promise<void> {
    return this.sandbox.dispose();
  }

  private async issue(name: string, more: string[] = []): Promise<void> {
    const request = 'req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256'.split(' ');
    const files = ['-keyout', this.path(`${name}.key`), '-out', this.path(`${name}.pem`)];
    await this.sandbox.run({ file: 'openssl', args: [...request, '-subj', `/CN=${name}`, ...files, ...more] });
  }
}
