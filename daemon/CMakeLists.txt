add_folders()
