"""What must hold at the end. Each check gives its title, whether it held, and its figures."""

import re

from tests.harness import leaks
from tests.soak.rig import SCHEMA

MOST_GROWTH = 1.2


def all_of(rig, gauges, walks):
    yield rosters(rig)
    yield verify(rig)
    yield deliveries(rig)
    yield walked_once(rig, walks)
    yield no_error(rig)
    yield housekeeping(rig)
    yield no_leak(rig)
    yield flat_memory(gauges)
    yield database_connections(rig, gauges)


def rosters(rig):
    objects = sum(len(hotel.objects()) for hotel in rig.hotels)
    wrong = [(hotel.name, *key) for hotel in rig.hotels for key in hotel.out_of_step()]
    return "rosters equal Apaleo's", not wrong, f"{len(wrong)} of {objects:,} differ{some(wrong)}"


def verify(rig):
    command = rig.site.command("verify")
    clean = re.findall(r"compared ([\d,]+) reservations and bookings; 0 differ", command.stdout)
    compared = sum(int(number.replace(",", "")) for number in clean)
    held = command.returncode == 0 and len(clean) == len(rig.hotels)
    findings = [line for line in command.stdout.splitlines() if "; 0 differ" not in line]
    figures = f"{len(clean)} connections clean, {compared:,} objects{some(findings)}"
    return "verify", held, figures


def deliveries(rig):
    stored = set(rig.rows("select connection_id, event_id from deliveries_delivery"))
    acknowledged = {(h.name, event) for h in rig.hotels for event in h.account.acknowledged}
    lost = len(acknowledged - stored)
    left = rig.count("deliveries_delivery where state <> 'PROCESSED'")
    figures = f"{len(acknowledged):,} acknowledged, {lost} lost, {left} not processed"
    return "no delivery lost", bool(acknowledged) and not lost and not left, figures


def walked_once(rig, walks):
    doubled = walks.doubled()
    refreshes = rig.count("sync_run where kind = 'REFRESH'")
    figures = (
        f"{rig.count('sync_run') - refreshes} walks of {walks.pages:,} pages, "
        f"beside {refreshes} refreshes{some(doubled)}"
    )
    return "no walk twice at once", walks.pages > 0 and not doubled, figures


def no_error(rig):
    answers = [request.status for request in rig.forwarder.requests] + rig.answers_to_operator
    counts = {
        "answers of 500": answers.count(500),
        "tracebacks": output(rig).count("Traceback"),
        "deadlocks": rig.postgres.log_path.read_text().count("deadlock detected"),
        "failed runs": rig.count("sync_run where outcome = 'FAILED'"),
    }
    figures = ", ".join(f"{number} {what}" for what, number in counts.items())
    return "nothing broke", not any(counts.values()), figures


def housekeeping(rig):
    [(ran,)] = rig.rows("select bool_and(task is not null) from django_q_schedule")
    return "pruning was scheduled", ran, "by django-q2"


def no_leak(rig):
    tables = rig.rows("select tablename from pg_tables where schemaname = %s", SCHEMA)
    cells = {
        str(cell)
        for (table,) in tables
        for row in rig.rows(f'select * from "{table}"')
        for cell in row
    }
    text = "\n".join([output(rig), rig.postgres.log_path.read_text(), *cells])
    private = leaks.private_values(rig.site)
    found = leaks.found_in(text, private)
    return "no leak", not found, f"{len(found)} of {len(private):,} values in logs or database"


def flat_memory(gauges):
    growths = list(gauges.growths())
    if not growths:
        return "flat memory", False, "no process lived long enough to tell"
    before, after = max(growths, key=lambda sizes: sizes[1] / sizes[0])
    figures = f"worst of {len(growths)} processes: {before:.0f} to {after:.0f} MB"
    return "flat memory", after <= before * MOST_GROWTH, figures


def database_connections(rig, gauges):
    [(most,)] = rig.rows("show max_connections")
    log = rig.postgres.log_path.read_text()
    refused = len(re.findall("too many clients|remaining connection slots", log))
    figures = f"at most {gauges.most_connections} of {most}, {refused} refused"
    return "database connections fit", not refused, figures


def output(rig):
    return "\n".join(process.stdout + process.stderr for process in rig.site.processes)


def some(findings):
    return f": {findings[:3]}" if findings else ""
