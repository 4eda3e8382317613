// Spark's storage levels.
import { SqlError } from './errors.js';
import { didYouMean } from './suggest.js';

type Traits = Partial<Record<'useDisk' | 'useMemory' | 'useOffHeap' | 'deserialized', true>>;
const MEMORY: Traits = { useMemory: true };
const DISK: Traits = { useDisk: true };

export class StorageLevel {
  static readonly NONE = new StorageLevel('NONE', {});
  static readonly DISK_ONLY = new StorageLevel('DISK_ONLY', DISK);
  static readonly DISK_ONLY_2 = new StorageLevel('DISK_ONLY_2', DISK, 2);
  static readonly DISK_ONLY_3 = new StorageLevel('DISK_ONLY_3', DISK, 3);
  static readonly MEMORY_ONLY = new StorageLevel('MEMORY_ONLY', { ...MEMORY, deserialized: true });
  static readonly MEMORY_ONLY_2 = new StorageLevel('MEMORY_ONLY_2', { ...MEMORY, deserialized: true }, 2);
  static readonly MEMORY_ONLY_SER = new StorageLevel('MEMORY_ONLY_SER', MEMORY);
  static readonly MEMORY_ONLY_SER_2 = new StorageLevel('MEMORY_ONLY_SER_2', MEMORY, 2);
  static readonly MEMORY_AND_DISK = new StorageLevel('MEMORY_AND_DISK', { ...MEMORY, ...DISK, deserialized: true });
  static readonly MEMORY_AND_DISK_2 = new StorageLevel(
    'MEMORY_AND_DISK_2',
    { ...MEMORY, ...DISK, deserialized: true },
    2,
  );
  static readonly MEMORY_AND_DISK_SER = new StorageLevel('MEMORY_AND_DISK_SER', { ...MEMORY, ...DISK });
  static readonly MEMORY_AND_DISK_SER_2 = new StorageLevel('MEMORY_AND_DISK_SER_2', { ...MEMORY, ...DISK }, 2);
  static readonly OFF_HEAP = new StorageLevel('OFF_HEAP', { ...MEMORY, ...DISK, useOffHeap: true });

  readonly useDisk: boolean;
  readonly useMemory: boolean;
  readonly useOffHeap: boolean;
  readonly deserialized: boolean;

  private constructor(
    readonly name: string,
    traits: Traits,
    readonly replication = 1,
  ) {
    this.useDisk = traits.useDisk ?? false;
    this.useMemory = traits.useMemory ?? false;
    this.useOffHeap = traits.useOffHeap ?? false;
    this.deserialized = traits.deserialized ?? false;
  }

  static all(): StorageLevel[] {
    return Object.values(StorageLevel).filter((level) => level instanceof StorageLevel);
  }

  static fromString(name: string): StorageLevel {
    const levels = StorageLevel.all();
    const found = levels.find((level) => level.name === name.toUpperCase());
    if (found) return found;
    throw new SqlError(
      'INVALID_STORAGE_LEVEL',
      `Invalid StorageLevel: ${name}.${didYouMean(
        name,
        levels.map((level) => level.name),
      )}`,
    );
  }

  /** As PySpark prints it: `Disk Memory Deserialized 1x Replicated`. */
  toString(): string {
    const words = [
      this.useDisk && 'Disk',
      this.useMemory && 'Memory',
      this.useOffHeap && 'OffHeap',
      this.deserialized ? 'Deserialized' : 'Serialized',
    ];
    return `${words.filter(Boolean).join(' ')} ${this.replication}x Replicated`;
  }

  /** As a plan prints it: `StorageLevel(disk, memory, deserialized, 1 replicas)`. */
  toPlanString(): string {
    const words = [
      this.useDisk && 'disk',
      this.useMemory && 'memory',
      this.useOffHeap && 'offheap',
      this.deserialized && 'deserialized',
    ];
    return `StorageLevel(${[...words.filter(Boolean), `${this.replication} replicas`].join(', ')})`;
  }
}
