export type TypeFamily = 'exact' | 'float' | 'boolean' | 'date' | 'timestamp' | 'instant' | 'text' | 'nested' | 'other';

export interface ColumnType {
  /** As the engine prints it, such as DECIMAL(18,2). */
  readonly name: string;
  readonly family: TypeFamily;
  /** Digits after the point of an exact number, and 0 for everything else. */
  readonly scale: number;
}

export interface Column {
  readonly name: string;
  readonly type: ColumnType;
}

const FAMILIES: readonly (readonly [TypeFamily, RegExp])[] = [
  ['nested', /\]$|^(STRUCT|MAP|UNION)\(/],
  ['exact', /^(U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)$|DECIMAL)/],
  ['float', /^(DOUBLE|FLOAT)$/],
  ['boolean', /^BOOLEAN$/],
  ['date', /^DATE$/],
  ['instant', /^TIMESTAMP.*(TZ|WITH TIME ZONE)/],
  ['timestamp', /^TIMESTAMP/],
  ['text', /^(VARCHAR|ENUM)/],
];

export function columnType(name: string): ColumnType {
  const family = FAMILIES.find(([, pattern]) => pattern.test(name))?.[0] ?? 'other';
  return { name, family, scale: Number(/^DECIMAL\(\d+, ?(\d+)\)$/.exec(name)?.[1] ?? 0) };
}

/** Types of one kind can be matched with each other as keys. */
export function keyKind({ family }: ColumnType): TypeFamily {
  if (family === 'float') return 'exact';
  return family === 'timestamp' || family === 'instant' ? 'date' : family;
}

/** Rows as JSON would hold them: dates, decimals and 64-bit integers are text. */
export interface Rows {
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly unknown[])[];
}
