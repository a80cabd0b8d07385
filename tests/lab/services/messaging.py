"""Makes oslo.messaging's in-memory transport stand in for a broker."""

import threading
from typing import Any


def copy_requests() -> None:
    """Pass requests through JSON as a broker would, so that caller and callee share no objects."""
    from oslo_messaging._drivers.impl_fake import FakeDriver
    from oslo_serialization import jsonutils

    send = FakeDriver._send

    def copying(self: Any, target: Any, context: Any, message: Any, *args: Any, **kwargs: Any) -> Any:
        context, message = jsonutils.loads(jsonutils.dumps([context, message]))
        return send(self, target, context, message, *args, **kwargs)

    FakeDriver._send = copying


def wake_listeners() -> None:
    """Wake listeners when a message comes. Their polling costs CPU when idle, and up to 50 ms a call."""
    from oslo_messaging._drivers.impl_fake import FakeExchange, FakeListener

    deliver, poll = FakeExchange.deliver_message, FakeListener.poll
    changed = threading.Condition()

    def delivering(*args: Any, **kwargs: Any) -> None:
        with changed:
            deliver(*args, **kwargs)
            changed.notify_all()

    def has_mail(listener: Any) -> bool:
        for target in listener._targets:
            exchange = listener._exchange_manager.get_exchange(target.exchange)
            if target.server:
                queue = exchange._get_server_queue(target.topic, target.server)
            else:
                queue = exchange._get_topic_queue(target.topic, listener._pool)
            if queue:
                return True
        return False

    def waiting(self: Any, *args: Any, **kwargs: Any) -> Any:
        with changed:
            while not has_mail(self):
                if self._stopped.is_set():
                    return []
                changed.wait(1)
            return poll(self, *args, **kwargs)  # under the lock, or a rival could take the message first

    FakeExchange.deliver_message, FakeListener.poll = delivering, waiting
