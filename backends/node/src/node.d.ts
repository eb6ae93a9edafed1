// The parts of Node that commands.ts uses. The rest of the package uses only web standards.

declare module "node:child_process" {
  interface Place {
    cwd: string;
    env: Record<string, string | undefined>;
  }
  export interface ChildProcess {
    stderr: { on(event: "data", listener: (chunk: unknown) => void): void };
    on(event: "close" | "error", listener: () => void): void;
    kill(signal: string): void;
  }
  export function spawn(file: string, args: string[], options: Place & { stdio: string[] }): ChildProcess;
  export function execFile(
    file: string,
    args: string[],
    options: Place & { timeout: number },
    done: (error: { code?: unknown } | null, stdout: string, stderr: string) => void,
  ): void;
}

declare module "node:fs/promises" {
  export function mkdtemp(prefix: string): Promise<string>;
  export function rm(path: string, options: { recursive: true; force: true }): Promise<void>;
  export function writeFile(path: string, content: string | Uint8Array): Promise<void>;
}

declare module "node:os" {
  export function tmpdir(): string;
}

declare module "node:path" {
  export function resolve(...parts: string[]): string;
}

declare module "node:process" {
  export const env: Record<string, string | undefined>;
}
