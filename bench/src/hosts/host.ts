export const READY = 'The host is ready.';

/** The entry point of a host process: the other half of `Rig.host()`. */
export function runHost<Config>(start: (config: Config) => Promise<unknown>): void {
  void start(JSON.parse(process.argv[2]!) as Config).then(() => console.log(READY));
}
