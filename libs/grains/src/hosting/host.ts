import type { Activation } from '../activation/activation';
import type { Call } from '../calls/call';
import type { GrainType } from '../grain-type';

/** Runs the calls of one type in this process. */
export interface Host {
  readonly definition: GrainType;
  /** Whether a call for the key belongs here, and not on the network. */
  serves(key: string, isOwn: boolean): boolean;
  accept(call: Call): void;
  activations(): Iterable<Activation>;
}
