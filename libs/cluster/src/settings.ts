import type { Limits } from '@granary/core';

export interface HubSettings {
  readonly hub: string;
  readonly callTimeoutMs: number;
  readonly idleTimeoutMs: number;
  readonly leaseMs: number;
  readonly drainTimeoutMs: number;
  readonly limits: Limits;
}
