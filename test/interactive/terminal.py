"""Runs a command in a pseudo-terminal. Standard input has the command and the steps, as JSON; a step waits for
some text to appear, may run a shell line, and then types. An optional step is passed over if a later step's text
comes first, or the command ends. Prints the exit status and all that was drawn."""
import fcntl, json, os, pty, select, signal, struct, subprocess, sys, termios, time

plan = json.load(sys.stdin)
pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", 50, plan["columns"], 0, 0))
    os.execv(plan["command"][0], plan["command"])

drawn = b""
deadline = time.time() + 25


def read():
    """Returns False once the command has ended, or has been ended for taking too long."""
    global drawn
    if not select.select([terminal], [], [], max(0, deadline - time.time()))[0]:
        os.kill(pid, signal.SIGKILL)
        return False
    try:
        data = os.read(terminal, 65536)
    except OSError:
        return False
    drawn += data
    return bool(data)


seen = 0
missed = None
for number, step in enumerate(plan["steps"]):
    wanted = step["wait"].encode()
    awaited = plan["steps"][number:] if step.get("optional") else [step]
    while not any(each["wait"].encode() in drawn[seen:] for each in awaited) and read():
        pass
    if wanted not in drawn[seen:]:
        if step.get("optional"):
            continue
        missed = step["wait"]
        break
    seen = drawn.index(wanted, seen) + len(wanted)
    if "run" in step:
        subprocess.run(step["run"], shell=True, check=True)
    os.write(terminal, step.get("type", "").encode())

while read():
    pass
status = os.waitpid(pid, 0)[1]
code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)
json.dump({"status": code, "missed": missed, "drawn": drawn.decode(errors="replace")}, sys.stdout)
