import threading

from sensor_msgs.msg import Image

from uw_enhance_ros.tools.probe import probing


def test_spinning_survives_a_publisher_destroyed_while_the_wait_is_set_up(ros):
    destroyed, still_spinning = threading.Event(), threading.Event()
    with probing("/running") as probe:
        publisher = probe.create_publisher(Image, "image", 1)
        handler = publisher.event_handlers[0]
        add = handler.add_to_wait_set

        def at_the_worst_moment(wait_set):
            probe.destroy_publisher(publisher)
            destroyed.set()
            add(wait_set)

        handler.add_to_wait_set = at_the_worst_moment
        assert destroyed.wait(60)
        probe.create_timer(0.01, still_spinning.set)
        assert still_spinning.wait(60)
