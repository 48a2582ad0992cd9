export type ErrorCode =
  | 'INVALID_PROJECT'
  | 'BUILD_RUNNING'
  | 'NO_BUILD'
  | 'UNREADABLE_BUILD'
  | 'UNKNOWN_METRIC'
  | 'UNKNOWN_DIMENSION'
  | 'UNKNOWN_MODEL'
  | 'INVALID_GRAIN'
  | 'INVALID_ARGUMENT'
  | 'INVALID_CURSOR'
  | 'INVALID_FORMULA'
  | 'UNAUTHENTICATED'
  | 'FORBIDDEN'
  | 'TOO_LARGE'
  | 'TIMED_OUT'
  | 'BUSY'
  | 'UNAVAILABLE'
  | 'CANCELLED';

/** A failure that the user can act on. Its message is written to be shown as it is. */
export class MetricubeError extends Error {
  override readonly name: string = 'MetricubeError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, hint?: string) {
    super(hint ? `${message} ${hint}` : message);
    this.code = code;
  }
}
