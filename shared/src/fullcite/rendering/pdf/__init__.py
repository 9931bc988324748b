"""Where quotes stand on the pages of a PDF: rectangles, pictures and annotations."""
