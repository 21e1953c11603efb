"""The calls for files that may or may not hold a known picture."""

from tagfix.api.base import ProjectBase
from tagfix.editing.browsing import ImageSet
from tagfix.review import doubtful_pictures as doubtful
from tagfix.review.doubtful_pictures import DoubtfulPicture


class Pictures(ProjectBase):
    def doubtful_pictures(self) -> list[DoubtfulPicture]:
        """The files that may hold a picture on which something was decided, by path."""
        return doubtful.doubtful_pictures(self._store)

    def same_picture(self, images: ImageSet) -> None:
        """Give these doubtful pictures the decisions that wait. It is one step to undo."""
        doubtful.answer(self._store, images, same=True)

    def another_picture(self, images: ImageSet) -> None:
        """Take these off the list. The decisions stay with the earlier pictures, should those come back."""
        doubtful.answer(self._store, images, same=False)
