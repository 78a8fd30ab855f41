// The parent's build is measured, so that Granary loads its own dependencies and never a peer's version of one.
export * from '../../dist/libs/nest/src';
