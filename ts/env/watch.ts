/** A watcher: pulls changes from the addon and hands them to the caller. */

import type { EnvChange, EnvWatcher, EnvWatchTarget } from "../../index.js";
import { aborted, attempt, bridge, nameList, toFileError } from "./bridge.js";
import { FileError } from "./errors.js";
import { resolvePath } from "./paths.js";
import type { Context, FileChange, FileResult, FileWatcher, WatchOptions, WatchTarget } from "./types.js";

function resolveTargets(cwd: string, targets: readonly WatchTarget[]): EnvWatchTarget[] {
  return targets.map(({ path, recursive, exclude }) => ({
    path: resolvePath(cwd, path),
    recursive: recursive ?? false,
    excludeHidden: exclude?.hidden ?? false,
    excludeNames: nameList(exclude?.names, "exclude.names"),
  }));
}

export function openWatcher(
  cwd: string,
  targets: readonly WatchTarget[],
  options: WatchOptions,
  onChange: (change: FileChange) => void,
  context: Context,
): FileResult<FileWatcher> {
  return attempt(undefined, context, async () => {
    if (typeof onChange !== "function") throw new FileError("invalid", "onChange must be a function");
    if (![undefined, "native", "polling"].includes(options.mode)) {
      throw new FileError("invalid", 'watch.mode must be "native" or "polling"');
    }
    const native = await bridge().watch(resolveTargets(cwd, targets), options);
    if (!context.abortSignal?.aborted) return follow(native, onChange);
    await native.stop();
    throw aborted(undefined);
  });
}

function follow(native: EnvWatcher, onChange: (change: FileChange) => void): FileWatcher {
  let stopped: Promise<void> | undefined;

  function stop(): Promise<void> {
    stopped ??= native.stop().catch(() => {});
    return stopped;
  }

  async function tell(change: FileChange): Promise<void> {
    try {
      if (!stopped) await onChange(change);
    } catch {
      // The contract has nowhere to report a listener's failure, and one must not end the watch.
    }
  }

  async function pull(): Promise<void> {
    try {
      for (let change = await native.next(); change; change = await native.next()) void tell(unpack(change));
    } catch (thrown) {
      void tell({ kind: "failed", error: toFileError(thrown) });
      await stop();
    }
  }

  void pull();
  return {
    get mode() {
      return native.polling ? "polling" : "native";
    },
    stop,
    close: stop,
  };
}

function unpack({ paths, fault }: EnvChange): FileChange {
  if (fault) return { kind: "failed", error: toFileError(fault) };
  return paths === undefined ? { kind: "overflow", overflow: true } : { kind: "paths", paths: paths.split("\0") };
}
