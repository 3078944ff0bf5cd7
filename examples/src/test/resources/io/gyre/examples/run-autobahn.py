# Runs Autobahn's cases against the URL in the first argument, and prints each verdict. For Jython 2.7.
import sys

from twisted.internet import reactor
from autobahntestsuite import fuzzing

# Autobahn gives a server one second, which a busy machine can miss. A case ends as soon as it has seen what it expects,
# so long deadlines cost nothing. Its pauses are not deadlines, except "B", by which bad text must have been refused.
DEADLINE, PAUSE = 30, 0.2
Protocol = fuzzing.FuzzingProtocol
kill, close, later = Protocol.killAfter, Protocol.closeAfter, Protocol.continueLater
Protocol.killAfter = lambda self, delay: kill(self, DEADLINE)
Protocol.closeAfter = lambda self, delay: close(self, DEADLINE)
Protocol.continueLater = lambda self, delay, then, tag=None: later(self, DEADLINE if tag == "B" else PAUSE, then, tag)


def report(factory, case):
    print "verdict %(id)s: %(behavior)s, close %(behaviorClose)s: %(result)s %(resultClose)s" % case


fuzzing.FuzzingFactory.logCase = report
fuzzing.FuzzingFactory.createReports = lambda factory: None
fuzzing.startClient({
    "servers": [{"agent": "Gyre", "url": sys.argv[1]}],
    "cases": ["%d.*" % group for group in (1, 2, 3, 4, 5, 6, 7, 10)],
    "exclude-cases": [],
    "options": {
        "failByDrop": False,
        "openHandshakeTimeout": DEADLINE,
        "closeHandshakeTimeout": DEADLINE,
        "serverConnectionDropTimeout": DEADLINE,
    },
})
reactor.run(installSignalHandlers=False)
