from .browsing import Image as Image
from .browsing import Images as Images
from .browsing import ImageSet as ImageSet
from .browsing import Tag as Tag
from .browsing import describe_image as describe_image
from .browsing import describe_tags as describe_tags
from .browsing import list_images as list_images
from .image_editor import Editor as Editor
