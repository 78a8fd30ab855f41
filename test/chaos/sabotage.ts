import { setTimeout as sleep } from 'node:timers/promises';
import { ignore } from '@granary/core';
import { type Change, CommitPipeline, inbox } from '@granary/store';
import { mysqlDialect } from '../../libs/store/src/engines/mysql-dialect';
import { MysqlEngine } from '../../libs/store/src/engines/mysql-engine';
import { List } from './app';

const { commit } = CommitPipeline.prototype;

/** Each takes one safeguard out of a silo, to show that the checkers notice. */
export const SABOTAGES = {
  fence(): void {
    mysqlDialect.raiseFence = (hub, id, seq) =>
      `UPDATE granary_fences SET seq = ${seq + 1} WHERE hub = ${hub} AND id = ${id}`;
    MysqlEngine.prototype.evictWriter = () => Promise.resolve();
    // A new owner that kept a list in memory would write over the late commit, and so hide it.
    const { append } = List.prototype;
    List.prototype.append = function (item) {
      this.read();
      return append.call(this, item);
    };
  },

  'atomic-removal'(): void {
    CommitPipeline.prototype.commit = async function (changes, sequence) {
      const isRemoval = ({ operation }: Change): boolean => operation === inbox.deletion;
      await commit.call(
        this,
        changes.filter((change) => !isRemoval(change)),
        sequence,
      );
      if (changes.some(isRemoval)) await sleep(200).then(() => commit.call(this, changes.filter(isRemoval)));
    };
  },

  'wait-for-durability'(): void {
    CommitPipeline.prototype.commit = function (changes, sequence) {
      const committed = commit.call(this, changes, sequence);
      return sequence ? Promise.resolve(void committed.catch(ignore)) : committed;
    };
  },
};

export type Sabotage = keyof typeof SABOTAGES;
