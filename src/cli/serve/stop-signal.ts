const SIGNALS = ['SIGINT', 'SIGTERM'];

/** Resolves on the first request to stop. A second one ends the process at once, as it does by default. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    function stop(): void {
      for (const signal of SIGNALS) process.off(signal, stop);
      resolve();
    }
    for (const signal of SIGNALS) process.on(signal, stop);
  });
}
