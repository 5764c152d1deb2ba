import threading
from types import SimpleNamespace

from roombox.ros.inbox import Inbox


def stamped(milliseconds):
    return SimpleNamespace(header=SimpleNamespace(stamp=SimpleNamespace(sec=5, nanosec=milliseconds * 10**6)))


def test_the_newest_image_wins_and_is_given_once():
    inbox = Inbox(expect_info=False, depth_wait=0)
    for milliseconds in (0, 100, 200):
        inbox.put_image(stamped(milliseconds))
    inbox.put_depth(stamped(100))
    delivery = inbox.take(0)
    assert (delivery.image, delivery.dropped, delivery.depth) == (stamped(200), 2, None)
    assert inbox.take(0) is None


def test_an_image_waits_for_its_calibration_and_depth():
    inbox = Inbox(expect_info=True, depth_wait=10)
    inbox.put_depth(stamped(0))
    inbox.put_image(stamped(100))
    threading.Timer(0.02, inbox.put_info, ["info"]).start()
    threading.Timer(0.06, inbox.put_depth, [stamped(105)]).start()
    delivery = inbox.take(0)
    assert (delivery.info, delivery.depth) == ("info", stamped(105))


def test_late_depth_will_do_where_none_is_closer():
    inbox = Inbox(expect_info=False, depth_wait=0)
    inbox.put_depth(stamped(130))
    inbox.put_image(stamped(100))
    assert inbox.take(0).depth == stamped(130)
