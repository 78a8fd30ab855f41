import { Grain, GrainMethod, InjectState, StatelessWorker } from './decorators';

const mark = (name: string, target: object = {}) => GrainMethod()(target, name, { value: () => {} });

it.each([
  ['a name with a dot', () => Grain('a.b'), 'A grain type is 1 to 64 letters'],
  ['no name', () => Grain(undefined as never), 'not undefined'],
  ['a misspelt option', () => Grain('a', { reentrent: true } as never), 'reentrent'],
  ['a pool of none', () => StatelessWorker('a', { maxLocalWorkers: 0 }), 'maxLocalWorkers'],
  ['a lifecycle hook as a method', () => mark('onActivate'), 'not on "onActivate"'],
  ['a method named "then"', () => mark('then'), 'not on "then"'],
  ['a static method', () => mark('run', class {}), 'goes on an instance method'],
  ['an initial state that is no function', () => InjectState({} as never), 'initial: expected a function'],
])('%s is refused as the class is defined', (_, define, text) => {
  expect(define).toThrow(text);
});

it('a second state is refused', () => {
  class Greedy {}
  InjectState(() => 0)(Greedy, undefined, 0);
  expect(() => InjectState(() => 0)(Greedy, undefined, 1)).toThrow('Greedy has two @InjectState()');
});
